package dev.weft.device.verbs;

import dev.weft.api.v1.Ah;
import dev.weft.api.v1.CreateAhRequest;
import dev.weft.api.v1.QpAttributes;
import java.sql.ResultSet;
import java.sql.SQLException;

/** An address vector that a protection domain's UD QPs may send to. */
public record AddressHandle(String id, ProtectionDomain pd, AddressVector to, Ah view) {
  static AddressHandle of(CreateAhRequest request, String name, ProtectionDomain pd) {
    AddressVector to = vectorIn(request);
    Ah.Builder view =
        Ah.newBuilder().setName(name).setPd(pd.name).setPort(to.port()).setDlid(to.dlid());
    to.sl().ifPresent(view::setSl);
    AddressVector.Grh grh = to.grh();
    if (grh != null) {
      view.setDgid(grh.dgid().toString())
          .setTrafficClass(grh.trafficClass())
          .setFlowLabel(grh.flowLabel())
          .setHopLimit(grh.hopLimit());
    }
    return new AddressHandle(request.getId(), pd, to, view.build());
  }

  static AddressVector vectorIn(CreateAhRequest request) {
    QpAttributes.Builder path =
        QpAttributes.newBuilder()
            .setPort(request.getPort())
            .setDlid(request.getDlid())
            .setDgid(request.getDgid())
            .setTrafficClass(request.getTrafficClass())
            .setFlowLabel(request.getFlowLabel());
    if (request.hasSl()) {
      path.setSl(request.getSl());
    }
    if (request.hasHopLimit()) {
      path.setHopLimit(request.getHopLimit());
    }
    return AddressVector.of(path.build());
  }

  /** Reads a row as the request that would make it again. */
  static CreateAhRequest requestIn(ResultSet row) throws SQLException {
    CreateAhRequest.Builder request =
        CreateAhRequest.newBuilder()
            .setId(row.getString("id"))
            .setPd(row.getString("pd"))
            .setPort(row.getInt("port"))
            .setDlid(row.getInt("dlid"))
            .setDgid(row.getString("dgid"))
            .setTrafficClass(row.getInt("traffic_class"))
            .setFlowLabel(row.getInt("flow_label"))
            .setHopLimit(row.getInt("hop_limit"));
    if (row.getObject("sl") instanceof Integer sl) {
      request.setSl(sl);
    }
    return request.build();
  }
}
