/** What rdma-core's rping and its peer say to each other. */
@NullMarked
package dev.weft.wire.rping;

import org.jspecify.annotations.NullMarked;
