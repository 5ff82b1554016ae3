/** Tables indexed by the numbers that packets carry. */
@NullMarked
package dev.weft.device.slots;

import org.jspecify.annotations.NullMarked;
