/** The Ammasso 1100: a driver and a firmware that talk through message queues. */
@NullMarked
package dev.weft.device.amso1100;

import org.jspecify.annotations.NullMarked;
