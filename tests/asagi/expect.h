#pragma once

/* NOLINTBEGIN(modernize-deprecated-headers): for C too */
#include <stdio.h>
#include <stdlib.h>
/* NOLINTEND(modernize-deprecated-headers) */

#define EXPECT(condition) \
  ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition), exit(3)))
