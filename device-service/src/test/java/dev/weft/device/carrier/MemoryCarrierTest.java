package dev.weft.device.carrier;

class MemoryCarrierTest extends CarrierContract {
  private final Carrier carrier = new MemoryCarrier();

  @Override
  Carrier sending() {
    return carrier;
  }

  @Override
  Carrier receiving() {
    return carrier;
  }
}
