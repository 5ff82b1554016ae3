<!-- For the client commands. A server keeps these levels, and Logs replaces its appender. -->
<configuration>
  <contextListener class="ch.qos.logback.classic.jul.LevelChangePropagator"/>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %-5level %logger{0}: %msg%n</pattern>
    </encoder>
  </appender>
  <logger name="dev.weft" level="${WEFT_LOG_LEVEL:-WARN}"/>
  <!-- A failed start is reported once, in one line, by the command. -->
  <logger name="org.springframework.boot.SpringApplication" level="OFF"/>
  <logger name="org.springframework.boot.diagnostics" level="OFF"/>
  <logger name="org.springframework.boot.web.server.servlet.context" level="ERROR"/>
  <!-- It takes the JDK's own threads for leaks, in a process that is about to exit. -->
  <logger name="org.apache.catalina.loader" level="ERROR"/>
  <!-- Each term's registry is given the process's gauges on purpose. -->
  <logger name="io.micrometer.core.instrument.composite" level="ERROR"/>
  <!-- The journal reports an outage once; the pool would for each connection. -->
  <logger name="com.zaxxer.hikari" level="ERROR"/>
  <!-- It would log a stack for each message that is refused for its size. -->
  <logger name="io.grpc.netty.NettyServerStream" level="ERROR"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>
