package dev.weft.gateway.api;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.DescriptorProtos.SourceCodeInfo.Location;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The comment above each declaration in the protos. Generated classes do not keep them. */
public final class Comments {
  private final Map<String, String> byFullName = new HashMap<>();

  public Comments(FileDescriptorSet files) {
    for (FileDescriptorProto file : files.getFileList()) {
      for (Location location : file.getSourceCodeInfo().getLocationList()) {
        String text = location.getLeadingComments().replaceAll("(?m)^ ", "").strip();
        if (!text.isEmpty()) {
          fullName(file, location.getPathList()).ifPresent(name -> byFullName.put(name, text));
        }
      }
    }
  }

  /** Returns a declaration's comment, or an empty string. */
  public String on(String fullName) {
    return byFullName.getOrDefault(fullName, "");
  }

  /** A declaration's path is pairs of a field number and an index, from the file down. */
  private static Optional<String> fullName(FileDescriptorProto file, List<Integer> path) {
    var name = new StringBuilder(file.getPackage());
    Message parent = file;
    for (int i = 0; i < path.size(); i += 2) {
      FieldDescriptor list = parent.getDescriptorForType().findFieldByNumber(path.get(i));
      if (i + 1 == path.size()
          || !list.isRepeated()
          || !(parent.getRepeatedField(list, path.get(i + 1)) instanceof Message child)) {
        return Optional.empty();
      }
      FieldDescriptor childName = child.getDescriptorForType().findFieldByName("name");
      if (childName == null) {
        return Optional.empty();
      }
      name.append('.').append(child.getField(childName));
      parent = child;
    }
    return Optional.of(name.toString());
  }
}
