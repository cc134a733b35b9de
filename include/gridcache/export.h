/* What the shared libraries export. All else is hidden. */
#ifndef GRIDCACHE_EXPORT_H
#define GRIDCACHE_EXPORT_H

#define GRIDCACHE_API __attribute__((visibility("default")))

#endif
