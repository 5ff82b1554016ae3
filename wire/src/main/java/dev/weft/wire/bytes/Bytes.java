package dev.weft.wire.bytes;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Reads and writes wire fields. They are big-endian unless the name ends in {@code Le}. */
public final class Bytes {
  private static final VarHandle U16 = view(char[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle I32 = view(int[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle I64 = view(long[].class, ByteOrder.BIG_ENDIAN);
  private static final VarHandle U16_LE = view(char[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle I32_LE = view(int[].class, ByteOrder.LITTLE_ENDIAN);
  private static final VarHandle I64_LE = view(long[].class, ByteOrder.LITTLE_ENDIAN);

  private Bytes() {}

  public static int get16(byte[] bytes, int at) {
    return (char) U16.get(bytes, at);
  }

  public static int get32(byte[] bytes, int at) {
    return (int) I32.get(bytes, at);
  }

  public static long get64(byte[] bytes, int at) {
    return (long) I64.get(bytes, at);
  }

  public static int get16Le(byte[] bytes, int at) {
    return (char) U16_LE.get(bytes, at);
  }

  public static int get32Le(byte[] bytes, int at) {
    return (int) I32_LE.get(bytes, at);
  }

  public static long get64Le(byte[] bytes, int at) {
    return (long) I64_LE.get(bytes, at);
  }

  public static void put16(byte[] bytes, int at, int value) {
    U16.set(bytes, at, (char) value);
  }

  public static void put32(byte[] bytes, int at, int value) {
    I32.set(bytes, at, value);
  }

  public static void put64(byte[] bytes, int at, long value) {
    I64.set(bytes, at, value);
  }

  public static void put16Le(byte[] bytes, int at, int value) {
    U16_LE.set(bytes, at, (char) value);
  }

  public static void put32Le(byte[] bytes, int at, int value) {
    I32_LE.set(bytes, at, value);
  }

  private static VarHandle view(Class<?> arrayType, ByteOrder order) {
    return MethodHandles.byteArrayViewVarHandle(arrayType, order);
  }
}
