// Grafana's published types, put together as the shape of a provisioned dashboard's JSON.
import type { Dashboard, FieldConfig, Panel, RowPanel } from "@grafana/schema";
import type * as Stat from "@grafana/schema/dist/esm/raw/composable/stat/panelcfg/x/StatPanelCfg_types.gen";
import type * as Table from "@grafana/schema/dist/esm/raw/composable/table/panelcfg/x/TablePanelCfg_types.gen";
import type * as Chart from "@grafana/schema/dist/esm/raw/composable/timeseries/panelcfg/x/TimeSeriesPanelCfg_types.gen";

/** JSON holds an enum's value, not its member. */
type Json<T> = T extends string ? `${T}` : T extends object ? { [K in keyof T]: Json<T[K]> } : T;

/** Grafana fills in the options that a panel leaves out. */
type PanelOf<Type, Options, Custom> = Omit<Panel, "type" | "options" | "fieldConfig"> & {
  type: Type;
  options: Partial<Options>;
  fieldConfig: Omit<NonNullable<Panel["fieldConfig"]>, "defaults"> & {
    defaults: Omit<FieldConfig, "custom"> & { custom?: Partial<Custom> };
  };
};

export type Provisioned = Json<
  Omit<Dashboard, "panels"> & {
    panels: (
      | RowPanel
      | PanelOf<"stat", Stat.Options, never>
      | PanelOf<"table", Table.Options, Table.FieldConfig>
      | PanelOf<"timeseries", Chart.Options, Chart.FieldConfig>
    )[];
  }
>;
