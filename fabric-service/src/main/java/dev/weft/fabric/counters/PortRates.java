package dev.weft.fabric.counters;

/**
 * What background traffic adds to each port in a second: words sent, words received and ticks of
 * waiting. The arrays are indexed by port id, are of one length, and are never changed.
 */
@SuppressWarnings("ArrayRecordComponent") // They are large, and never compared.
public record PortRates(long[] xmitWords, long[] rcvWords, long[] waitTicks) {}
