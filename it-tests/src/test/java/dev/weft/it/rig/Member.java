package dev.weft.it.rig;

/** One of a cluster's servers. */
interface Member extends AutoCloseable {
  void start();

  void kill();

  void signal(String name);

  /** Stops it in good order. */
  @Override
  void close();
}
