schedules:
  - name: rollup
    spec: "30 2 * * *"
    tz: Europe/Berlin
    plugin: .
    input: cache:orders
    output: cache:revenue
    output-mode: merge # the other days stay
    missed: all
    missed-window: 168h
