OP_PARAMETERS(p);
OP_FACTS(adds, norm);
