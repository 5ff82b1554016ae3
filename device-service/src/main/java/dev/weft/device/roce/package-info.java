/** RoCEv2: the InfiniBand transport over UDP, in an Ethernet fabric or on a real socket. */
@NullMarked
package dev.weft.device.roce;

import org.jspecify.annotations.NullMarked;
