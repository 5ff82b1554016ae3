/** Faults: what they are, when they hold, and what they do to links, counters and events. */
@NullMarked
package dev.weft.fabric.faults;

import org.jspecify.annotations.NullMarked;
