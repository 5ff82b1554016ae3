package dev.weft.device.nes;

import dev.weft.api.v1.Fault;
import dev.weft.api.v1.GetNesRequest;
import dev.weft.api.v1.Nes;
import dev.weft.api.v1.NesOptions;
import dev.weft.device.iwarp.IwarpEngine;
import dev.weft.device.iwarp.SegmentReceiver;
import dev.weft.device.iwarp.TcpStream;
import dev.weft.device.offload.AdapterParts;
import java.util.List;

/** An NE020: an RNIC that places only aligned FPDUs, and the driver that aligns the others. */
public final class NesEngine extends IwarpEngine {
  private final NesOptions options;
  private final Driver driver;

  public NesEngine(AdapterParts parts) {
    super(parts);
    options = parts.entry().getOptions().getNes();
    driver = new Driver(options, parts.loop(), parts.meters());
    parts.verbs().use(new NesVerbs(parts.verbs().limits(), driver));
  }

  @Override
  public void onFaults(List<Fault> faults) {
    super.onFaults(faults);
    driver.onFaults(faults);
  }

  public Nes view(GetNesRequest request) {
    return driver
        .view(request)
        .setPciVendor("0x1678")
        .setPciDevice(options.getKr() ? "0x0110" : "0x0100")
        .build();
  }

  @Override
  protected SegmentReceiver newReceiver(TcpStream stream) {
    return new NesReceiver(stream, address(), options, driver, parts.meters());
  }
}
