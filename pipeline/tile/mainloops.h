/* The values of TP_MAINLOOP, which kernel.h explains. The host includes this file too. */
#pragma once

enum { TP_GENERAL_LOOP, TP_ONE_AXIS_LOOP, TP_MANY_AXES_LOOP };
