/** UFM's REST API, on a port of its own for each endpoint. */
@NullMarked
package dev.weft.gateway.ufm;

import org.jspecify.annotations.NullMarked;
