/** Moves encoded packets between adapters. */
@NullMarked
package dev.weft.device.carrier;

import org.jspecify.annotations.NullMarked;
