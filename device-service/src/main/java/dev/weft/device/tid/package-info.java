/** The hfi1's OPFN negotiation and TID RDMA, as extensions of the RC transport. It does no I/O. */
@NullMarked
package dev.weft.device.tid;

import org.jspecify.annotations.NullMarked;
