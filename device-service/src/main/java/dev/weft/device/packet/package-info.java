/** What InfiniBand's RC, UC and UD share: messages as packets, under any link's headers. */
@NullMarked
package dev.weft.device.packet;

import org.jspecify.annotations.NullMarked;
