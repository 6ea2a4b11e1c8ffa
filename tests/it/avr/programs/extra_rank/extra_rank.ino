// The linker puts `Serial` after the board, and the image takes its address.
CELL board[8][8];

void setup() { Serial.begin(115200); }

void loop() {
  for (int rank = 0; rank <= LAST; rank++)
    for (int file = 0; file < 8; file++)
      board[rank][file] = digitalRead(0) + file;
  Serial.print(board[millis() & 7][1]);
  Serial.println("done");
}
