/** iWARP's data stream: FPDUs, DDP segments and RDMAP messages. */
@NullMarked
package dev.weft.wire.iwarp;

import org.jspecify.annotations.NullMarked;
