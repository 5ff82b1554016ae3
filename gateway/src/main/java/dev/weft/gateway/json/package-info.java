/** Protobuf's JSON, read strictly and written for people. */
@NullMarked
package dev.weft.gateway.json;

import org.jspecify.annotations.NullMarked;
