/** Traffic that is computed and not sent: its flows, their fair rates, and when those change. */
@NullMarked
package dev.weft.fabric.background;

import org.jspecify.annotations.NullMarked;
