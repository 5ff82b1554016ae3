/** The front door: one address for REST and one for gRPC, before all the services. */
@NullMarked
package dev.weft.gateway;

import org.jspecify.annotations.NullMarked;
