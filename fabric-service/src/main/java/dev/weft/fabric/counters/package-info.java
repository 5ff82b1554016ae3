/** Port counters, their storage and their Prometheus series. */
@NullMarked
package dev.weft.fabric.counters;

import org.jspecify.annotations.NullMarked;
