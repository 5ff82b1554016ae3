/** InfiniBand's data packets: headers, PSNs and CRCs. */
@NullMarked
package dev.weft.wire.ib;

import org.jspecify.annotations.NullMarked;
