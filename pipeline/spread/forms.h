/* The values of TP_FORM, which kernel.h explains. The host includes this file too. */
#pragma once

#define TP_SPREAD_BAND 0
#define TP_SPREAD_FLAT 1
#define TP_SPREAD_STAGED 2
