/** The adapter's half of connection management: listeners, TIDs and bound QPs. */
@NullMarked
package dev.weft.device.offload;

import org.jspecify.annotations.NullMarked;
