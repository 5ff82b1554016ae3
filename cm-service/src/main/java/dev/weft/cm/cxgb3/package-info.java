/** The Chelsio T3's host driver: its iWARP client, next hops, and clients that users register. */
@NullMarked
package dev.weft.cm.cxgb3;

import org.jspecify.annotations.NullMarked;
