/** The public API as the protos describe it: RPCs, HTTP rules, comments and OpenAPI. */
@NullMarked
package dev.weft.gateway.api;

import org.jspecify.annotations.NullMarked;
