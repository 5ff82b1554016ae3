package dev.weft.fabric.formats;

import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The forms of topology file. The first line that only one of them could hold decides. */
enum Form {
  RECORDS("ibnetdiscover"),
  PORTS("ibnetdiscover -p"),
  LINK_INFO("iblinkinfo");

  /** The colours and modes that stay in a terminal's log. */
  private static final Pattern TERMINAL_CODE = Pattern.compile("\\e\\[[0-9;?]*+[A-Za-z]");

  private final String command;

  Form(String command) {
    this.command = command;
  }

  /** Reads a file of any form. */
  static Listing read(String saved, Findings findings) {
    String text = saved.indexOf('\033') < 0 ? saved : TERMINAL_CODE.matcher(saved).replaceAll("");
    Form form = of(text);
    FormReader reader =
        switch (form) {
          case RECORDS -> new RecordReader(findings);
          case PORTS -> new PortsReader(findings);
          case LINK_INFO -> new LinkInfoReader(findings);
        };
    var strays = new Strays(form, findings);
    var line = new Line(text);
    while (line.advance()) {
      switch (reader.take(line)) {
        case DATA -> strays.endAtData();
        case STRAY -> strays.add(line);
        case FILLER -> {}
      }
    }
    strays.endAtEndOfFile();
    return reader.finish(line.number());
  }

  private static Form of(String text) {
    var line = new Line(text);
    int strayLine = 0;
    String cause = text.isEmpty() ? "The file is empty." : "The file ends before its first node.";
    while (line.advance()) {
      Form form = of(line);
      if (form != null) {
        return form;
      }
      if (strayLine == 0 && !line.rewind().atEndOrComment()) {
        strayLine = line.number();
        cause = line.quoted() + " is not part of a topology, and no node follows.";
      }
    }
    throw Findings.refusal(
        strayLine > 0 ? strayLine : Math.max(line.number(), 1),
        cause
            + " Send the output of ibnetdiscover or iblinkinfo, or an ibsim net file, as UTF-8 text"
            + " (not UTF-16), with curl --data-binary.");
  }

  private static @Nullable Form of(Line line) {
    if (RecordReader.recognises(line.rewind())) {
      return RECORDS;
    }
    if (PortsReader.recognises(line.rewind())) {
      return PORTS;
    }
    return LinkInfoReader.recognises(line.rewind()) ? LINK_INFO : null;
  }

  /**
   * A run of stray lines. Prompts and banners around the data are expected. A run inside it, or one
   * that holds data of another form, is worth a warning.
   */
  private static final class Strays {
    private final Form form;
    private final Findings findings;
    private boolean afterData;
    private boolean holdsData;
    private int count;
    private int firstLine;
    private String first = "";

    Strays(Form form, Findings findings) {
      this.form = form;
      this.findings = findings;
    }

    void add(Line line) {
      holdsData |= of(line) != null;
      if (count++ == 0) {
        firstLine = line.number();
        first = line.quoted();
      }
    }

    void endAtData() {
      if (count > 0 && afterData) {
        report();
      }
      afterData = true;
      holdsData = false;
      count = 0;
    }

    void endAtEndOfFile() {
      if (holdsData) {
        report();
      }
    }

    private void report() {
      String more = count > 1 ? " and " + (count - 1) + " more lines" : "";
      findings.warn(
          firstLine, "Skipped %s%s, which %s does not print.".formatted(first, more, form.command));
    }
  }
}
