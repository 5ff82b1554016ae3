/** The machine's real network: which of it sockets may use, and how they fail. */
@NullMarked
package dev.weft.device.net;

import org.jspecify.annotations.NullMarked;
