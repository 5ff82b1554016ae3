/** The hfi1's OPFN word, and the headers and numbers of TID RDMA. */
@NullMarked
package dev.weft.wire.tid;

import org.jspecify.annotations.NullMarked;
