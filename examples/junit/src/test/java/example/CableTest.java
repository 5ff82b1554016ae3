package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.weft.testing.Fabric;
import dev.weft.testing.WithFabric;
import org.junit.jupiter.api.Test;

class CableTest {
  @Test
  @WithFabric("{'fatTree': {'radix': 8, 'hosts': 32}}")
  void aCutCableTakesItsPortDown(Fabric fabric) {
    fabric.cutCable("leaf0000", 5);

    assertEquals("DOWN", fabric.port("leaf0000", 5).get("state").getAsString());
  }
}
