// SPDX-License-Identifier: GPL-2.0
#include "digits.h"

/* Each macro appends every digit in turn to the text @t, and passes that on. */
#define LAST(t)		t "0" t "1" t "2" t "3" t "4" t "5" t "6" t "7" t "8" t "9"
#define THIRD(t)	LAST(t "0") LAST(t "1") LAST(t "2") LAST(t "3") LAST(t "4") \
			LAST(t "5") LAST(t "6") LAST(t "7") LAST(t "8") LAST(t "9")
#define SECOND(t)	THIRD(t "0") THIRD(t "1") THIRD(t "2") THIRD(t "3") THIRD(t "4") \
			THIRD(t "5") THIRD(t "6") THIRD(t "7") THIRD(t "8") THIRD(t "9")

const char digit_groups[] = SECOND("0") SECOND("1") SECOND("2") SECOND("3") SECOND("4")
			    SECOND("5") SECOND("6") SECOND("7") SECOND("8") SECOND("9");
