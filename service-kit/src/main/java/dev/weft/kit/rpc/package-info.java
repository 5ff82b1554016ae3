/** Serving and calling gRPC: handlers, idempotency keys, streams, channels and tokens. */
@NullMarked
package dev.weft.kit.rpc;

import org.jspecify.annotations.NullMarked;
