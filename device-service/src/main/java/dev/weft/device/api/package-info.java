/** The gRPC calls of users. */
@NullMarked
package dev.weft.device.api;

import org.jspecify.annotations.NullMarked;
