/** The socket by which programs under ibsim-run send management datagrams. */
@NullMarked
package dev.weft.fabric.madsocket;

import org.jspecify.annotations.NullMarked;
