package dev.weft.cm.tid;

import dev.weft.api.internal.v1.HostMessage;
import java.util.function.Consumer;

/** The way to one run of a worker, for as long as one stream lasts. */
public record Link(long incarnation, Consumer<HostMessage> outbox) {}
