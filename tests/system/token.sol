pragma solidity ^0.8.0;

// As much of an ERC-918 token as a miner meets, with terms that a test can set.
contract Token {
    bytes32 public getChallengeNumber; // storage slot 0
    uint256 public getMiningTarget; // slot 1
    uint256 private mintsLeft; // after which the target is out of reach
    bool private takesMany;
    mapping(bytes32 => bool) private used;
    mapping(address => uint256) public balanceOf;
    address public king;

    constructor(uint256 target, uint256 mints, bool many) {
        (getChallengeNumber, getMiningTarget, mintsLeft, takesMany) = (keccak256("first"), target, mints, many);
    }

    function mint(uint256 nonce, bytes32 digest) external {
        require(!takesMany && take(nonce) == digest);
        getChallengeNumber = keccak256(abi.encode(digest));
    }

    // The other kind of token: other names, a price, and a challenge that stays.
    function challengeNumber() external view returns (bytes32) {
        return getChallengeNumber;
    }

    function mint(uint256 nonce) external payable {
        require(takesMany && msg.value == 7);
        take(nonce);
    }

    function take(uint256 nonce) private returns (bytes32 digest) {
        digest = keccak256(abi.encodePacked(getChallengeNumber, msg.sender, nonce));
        require(uint256(digest) <= getMiningTarget && !used[digest]);
        used[digest] = true;
        balanceOf[msg.sender] += 1;
        king = address(bytes20(bytes32(nonce)));
        if (--mintsLeft == 0) getMiningTarget = 1;
    }
}
