package dev.weft.cm.tid;

/** An entry of a table: the client that gets its messages, and the object that they are about. */
public record Owner(Client client, Object context) {}
