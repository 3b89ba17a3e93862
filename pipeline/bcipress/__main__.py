from bcipress.cli import main

raise SystemExit(main())
