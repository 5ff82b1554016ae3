package dev.weft.device.carrier;

class MemoryCarrierTest extends CarrierContract {
  private final Carrier carrier = new MemoryCarrier();

  @Override
  protected Carrier sending() {
    return carrier;
  }

  @Override
  protected Carrier receiving() {
    return carrier;
  }
}
