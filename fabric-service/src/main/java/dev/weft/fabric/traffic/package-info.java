/** Paths for workers, and the traffic that they report on them. */
@NullMarked
package dev.weft.fabric.traffic;

import org.jspecify.annotations.NullMarked;
