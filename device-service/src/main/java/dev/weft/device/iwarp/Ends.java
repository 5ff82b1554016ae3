package dev.weft.device.iwarp;

/** The two ends of a stream, as one of them sees it. */
public record Ends(int peerAddress, int peerPort, int localPort) {}
