/** Turns HTTP requests into gRPC calls, and their answers back. */
@NullMarked
package dev.weft.gateway.rest;

import org.jspecify.annotations.NullMarked;
