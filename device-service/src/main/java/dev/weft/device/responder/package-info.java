/** Echo and rping servers that run in the worker, behind listeners. */
@NullMarked
package dev.weft.device.responder;

import org.jspecify.annotations.NullMarked;
