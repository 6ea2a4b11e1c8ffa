name: Gundersen against Faul, mate by en passant, with sloppy hands
hands: sloppy
steps:
  - play: { pgn: gundersen-faul.pgn }
  - expect:
      game:
        result: 1-0
        fen: r1bq1r2/pp2n3/4N1Pk/3pPp2/1b1n2Q1/2N5/PP3PP1/R1B1K2R b KQ - 0 15
        moves: >-
          e2e4 e7e6 d2d4 d7d5 e4e5 c7c5 c2c3 c5d4 c3d4 f8b4 b1c3 b8c6 g1f3 g8e7 f1d3 e8g8
          d3h7 g8h7 f3g5 h7g6 h2h4 c6d4 d1g4 f7f5 h4h5 g6h6 g5e6 g7g5 h5g6
