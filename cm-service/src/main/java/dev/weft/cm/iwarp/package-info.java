/** The iWARP client: MPA negotiation, and the closing of its stream. */
@NullMarked
package dev.weft.cm.iwarp;

import org.jspecify.annotations.NullMarked;
