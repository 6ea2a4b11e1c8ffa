name: Touching the first menu square asks for a knight
position: 8/p5P1/5k2/8/8/8/8/4K3 w - - 0 1
steps:
  - lift: g7
  - expect: { led: { a4: yellow, b4: cyan, c4: magenta, d4: white } }
  - place: a4
  - wait: 200 ms
  - lift: a4
  - place: aside
  - put: { piece: N, at: g8 }
  - expect: { game: { moves: g7g8n } }
