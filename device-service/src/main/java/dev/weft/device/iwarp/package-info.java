/** The iWARP adapter: its QP states and its streams. */
@NullMarked
package dev.weft.device.iwarp;

import org.jspecify.annotations.NullMarked;
